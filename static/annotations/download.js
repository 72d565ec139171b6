import { ApiError } from "../muralsite/api.js";

/** As `api`, for answers that are not JSON. @param {string} url */
export async function download(url, milliseconds = 120_000) {
  const response = await fetch(url, { signal: AbortSignal.timeout(milliseconds) }).catch(() => undefined);
  if (!response?.ok) throw new ApiError(response?.status ?? 0, await response?.text());
  return response;
}
