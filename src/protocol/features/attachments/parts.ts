/** Files are stored, and travel, as base64. Both sizes are multiples of three, so their pieces can be joined as text. */
export const CHUNK_BYTES = 48 * 1024
export const PART_BYTES = 12 * CHUNK_BYTES
