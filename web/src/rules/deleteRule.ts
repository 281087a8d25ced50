import { announce, announceRefusals, mutate } from "../api/useAction";
import { confirm } from "../common/confirm";
import { DELETE } from "./documents";

export function deleteRule({ id, name }: { id: string; name: string }, onDeleted?: () => void) {
  confirm({
    title: "Delete this rule?",
    text: `This cannot be undone, though messages that are already queued are still sent. The rule is “${name}”.`,
    verb: "Delete",
    isDangerous: true,
    async act() {
      const { refusals } = await mutate(DELETE, { id });
      if (refusals.length) return announceRefusals(refusals);
      announce("Deleted the rule.");
      onDeleted?.();
    },
  });
}
