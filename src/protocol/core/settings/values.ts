import { z } from 'zod'

export const port = z.int().min(0).max(65_535)
export const seconds = z.number().positive().max(2_000_000)
export const amount = z.int().positive()
export const text = z.string().min(1)
