import { find, onSubmit, setText } from "./dom.js";

const KEY = "worldmesh.admin-token";

const dialog = find("sign-in", HTMLDialogElement);
const field = find("token", HTMLInputElement);

onSubmit(find("token-form", HTMLFormElement), () => {
  sessionStorage.setItem(KEY, field.value.trim());
  field.value = "";
  dialog.close();
});

export function adminToken() {
  return sessionStorage.getItem(KEY) ?? "";
}

/**
 * Drops a token that the server has refused, and resolves when there is something else to try. That is first no token
 * at all, since the server may have been restarted without one, and then what the user types.
 * @returns {Promise<void>}
 */
export async function replaceToken() {
  if (adminToken()) {
    sessionStorage.removeItem(KEY);
    setText("token-problem", "That is not the admin token.");
    return;
  }
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  setText("token-problem", "");
}
