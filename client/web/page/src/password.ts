// The password lives in this tab's storage. A cookie would also be sent to every other port on
// this host, where any local user may be listening.
import { element, showText } from "./dom";

const STORAGE_KEY = "password";

let asking: Promise<string> | undefined;

/** It also answers the question for a password, if that is being asked. */
export function rememberPassword(password: string): void {
  sessionStorage.setItem(STORAGE_KEY, password);
  element("sign-in", HTMLDialogElement).close();
}

/** The remembered password, or the one that the person gives when asked. */
export async function password(): Promise<string> {
  return sessionStorage.getItem(STORAGE_KEY) ?? ask("Enter the password of ptyctl web.");
}

export async function replacePassword(refused: string): Promise<void> {
  if (sessionStorage.getItem(STORAGE_KEY) === refused) sessionStorage.removeItem(STORAGE_KEY);
  if (sessionStorage.getItem(STORAGE_KEY) === null) await ask("That password was refused.");
}

function ask(hint: string): Promise<string> {
  const dialog = element("sign-in", HTMLDialogElement);
  const input = element("password", HTMLInputElement);
  asking ??= new Promise((resolve) => {
    showText("sign-in-hint", hint);
    input.value = "";
    dialog.onclose = (): void => {
      const given = sessionStorage.getItem(STORAGE_KEY) ?? input.value;
      if (given === "") return dialog.showModal();
      asking = undefined;
      rememberPassword(given);
      resolve(given);
    };
    dialog.showModal();
  });
  return asking;
}
