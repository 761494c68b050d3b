import { LIMITS } from "../../run/limits";
import { Image } from "../../run/schema/conversation";
import { persisted } from "../app/persisted";

export const requestText = persisted("request", "", "always");
export const requestImages = persisted<Image[]>("images", [], "always");

/** How often the editor has added to the request. The box takes the focus each time. */
export const additions = { count: 0 };

export function addToRequest(text: string): void {
  const before = requestText.get();
  additions.count++;
  // As whole lines, since `@a.js` is also the start of `@a.json`.
  const present = `\n${before}\n`.includes(`\n${text.trimEnd()}\n`);
  if (!present) requestText.set(before.trim() ? `${before.trimEnd()}\n${text}` : text);
}

function readAsBase64(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).replace(/^[^,]*,/, ""));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

/** Attaches those of the files that a model can be shown, and says why if one is left out. */
export async function attachImages(files: File[]): Promise<string | undefined> {
  let fault: string | undefined;
  for (const file of files) {
    const media_type = Image.shape.media_type.safeParse(file.type).data;
    if (!media_type) fault = `${file.name} is not a PNG, JPEG, GIF or WebP image.`;
    else if (file.size > LIMITS.imageBytes)
      fault = `${file.name} is over ${LIMITS.imageBytes / 2 ** 20} MiB. Scale it down.`;
    else if (requestImages.get().length >= LIMITS.images) fault = `A request takes ${LIMITS.images} images at most.`;
    else {
      const data = await readAsBase64(file);
      requestImages.set([...requestImages.get(), { media_type, data }]);
    }
  }
  return fault;
}
