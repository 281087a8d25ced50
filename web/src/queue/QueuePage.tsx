import { Page } from "../common/Page";

export function QueuePage() {
  return <Page title="Queue">{null}</Page>;
}
