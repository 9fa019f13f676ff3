import { beforeEach, inject } from 'vitest'

beforeEach(({ skip }) => skip(!inject('cluster'), 'PostgreSQL is not installed'))
