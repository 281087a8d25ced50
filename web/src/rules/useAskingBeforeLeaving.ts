import { useEffect } from "react";
import { useNavigate } from "react-router";
import { confirm } from "../common/confirm";

/** By a link, a reload or closing the tab. Only a data router could also hold up Back. */
export function useAskingBeforeLeaving(isUnsaved: boolean) {
  const navigate = useNavigate();
  useEffect(() => {
    if (!isUnsaved) return;
    function ask(event: MouseEvent) {
      const link = (event.target as Element).closest("a");
      const opensElsewhere = link?.target || event.ctrlKey || event.metaKey || event.shiftKey;
      if (link?.origin !== location.origin || opensElsewhere) return;
      event.preventDefault();
      confirm({
        title: "Leave without saving?",
        text: "Your changes to this rule will be lost.",
        verb: "Discard changes",
        isDangerous: true,
        act: async () => navigate(link.pathname + link.search),
      });
    }
    const listening = new AbortController();
    const { signal } = listening;
    document.addEventListener("click", ask, { capture: true, signal });
    window.addEventListener("beforeunload", (event) => event.preventDefault(), { signal });
    return () => listening.abort();
  }, [isUnsaved, navigate]);
}
