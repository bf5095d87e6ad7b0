import { change } from "../../lib/api";
import { toast } from "../../parts/toasts";

/** Exposes or hides a tool, and tells the user if its integration still hides it. */
export async function expose(path: string, exposed: boolean) {
  const [effect] = await change(exposed ? "POST /policy/unblock" : "POST /policy/block", { body: { refs: [path] } });
  if (exposed && !effect?.exposed) toast(`${path} stays hidden while its integration is disabled, or excludes it.`);
}
