import { change } from "../../lib/api";
import { toast } from "../../parts/toasts";

/** Exposes or hides a tool, and tells the user if its integration still hides it. */
export async function expose({ path, digest }: { path: string; digest?: string }, exposed: boolean) {
  const refs = [path];
  if (!exposed) {
    await change("POST /policy/block", { body: { refs } });
    return;
  }
  // Exposing also ends a review, so it names the definition that the screen shows.
  const [effect] = await change("POST /policy/unblock", { body: { refs, digests: digest ? [digest] : [] } });
  if (!effect?.exposed) toast(`${path} stays hidden while its integration is disabled, or excludes it.`);
}
