import { capitalised } from "../lib/format";
import { messageOf } from "../lib/hooks";
import { Shared, useShared } from "../lib/shared";
import { Icon } from "./icon";
import { Message } from "./text";

const shown = new Shared<{ text: string; failed: boolean } | undefined>(undefined);

/** Shows the outcome of an action. A failure stays until it is dismissed or replaced. */
export function toast(text: string, failed = false) {
  const mine = { text, failed };
  shown.set(mine);
  if (!failed) setTimeout(() => shown.value === mine && shown.set(undefined), 4000);
}

/** Runs an action that has no form in which to show its failure. */
export async function attempt(work: () => Promise<unknown>) {
  if (shown.value?.failed) shown.set(undefined);
  try {
    await work();
  } catch (error) {
    toast(capitalised(messageOf(error)), true);
  }
}

export function Toasts() {
  const current = useShared(shown);
  return (
    <div class="toasts" role="status">
      {current && (
        <div class={current.failed ? "toast bad" : "toast"}>
          <p class="lines">
            <Message text={current.text} />
          </p>
          <button type="button" class="quiet square" aria-label="Dismiss" onClick={() => shown.set(undefined)}>
            <Icon name="close" />
          </button>
        </div>
      )}
    </div>
  );
}
