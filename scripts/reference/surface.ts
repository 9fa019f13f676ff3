// The public surface as a list of promises. A later version keeps every one, and requires nothing more of an old call.
import type { Command } from 'commander'
import * as library from '../../src/client/index.ts'
import { fileKey, SETTING_NAMES } from '../../src/config/spellings.ts'
import { TOOLS } from '../../src/gateways/mcp/server.ts'
import { ERROR_STATUS } from '../../src/protocol/core/errors.ts'
import { publicEvents } from '../../src/protocol/events.ts'
import { publicOperations } from '../../src/protocol/operations.ts'
import { allCommands } from './program.ts'
import { alternativesOf, fieldsOf, type Shape, shapeOf } from './shapes.ts'

const REQUIRED = ' is required'

/** Each value that is accepted stays so, and no field that could be left out becomes required. */
function accepts(path: string, shape: Shape): string[] {
  return alternativesOf(shape).flatMap((one) => [
    ...(one.enum ?? [one.const ?? one.type ?? 'any']).map((form) => `${path}: ${form}`),
    ...(one.items ? accepts(`${path}[]`, one.items as Shape) : []),
    ...fieldsOf(one).flatMap(([name, field]) => accepts(`${path}.${name}`, field)),
    ...(one.required && one === shape ? one.required.map((name) => `${path}.${name}${REQUIRED}`) : []),
  ])
}

/** Each field of a result stays, with its type: one that becomes nullable or optional reads differently here. */
function gives(path: string, shape: Shape): string[] {
  const forms = alternativesOf(shape)
  const types = [...new Set(forms.map(({ type }) => type ?? 'any'))].sort().join(' | ')
  const inside = forms.flatMap((one) => [
    ...(one.items ? gives(`${path}[]`, one.items as Shape) : []),
    ...fieldsOf(one).flatMap(([name, field]) =>
      gives(`${path}.${name}${one.required?.includes(name) ? '' : '?'}`, field),
    ),
  ])
  return [`${path}: ${types}`, ...inside]
}

const namesOf = (command: Command) => [command.name(), ...command.aliases()]

/** Every way to type a command, so that one which keeps its old name as an alias keeps its promises. */
function pathsOf(command: Command): string[] {
  const parents = command.parent?.parent ? pathsOf(command.parent) : ['']
  return parents.flatMap((parent) => namesOf(command).map((name) => `${parent} ${name}`.trim()))
}

function commandPromises(): string[] {
  const spellings = allCommands().flatMap(([, command]) => pathsOf(command).map((path) => ({ path, command })))
  return spellings.flatMap(({ path, command }) => [
    `command ${path}: exists`,
    ...namesOf(command).flatMap((name) => (name === path.split(' ').at(-1) ? [] : `command ${path}: also ${name}`)),
    ...command.registeredArguments.flatMap(({ required, argChoices = ['any'] }, index) => [
      ...argChoices.map((choice) => `command ${path}.${index + 1}: ${choice}`),
      ...(required ? [`command ${path}.${index + 1}${REQUIRED}`] : []),
    ]),
    ...command.options
      .filter(({ hidden }) => !hidden)
      .flatMap(({ long, short, required, mandatory, argChoices = [required ? 'a value' : 'a switch'] }) => [
        ...[long, short].flatMap((flag) =>
          flag ? argChoices.map((choice) => `command ${path}.${flag}: ${choice}`) : [],
        ),
        ...(mandatory ? [`command ${path}.${long}${REQUIRED}`] : []),
      ]),
  ])
}

export function surface(): string[] {
  const promises = [
    ...publicOperations.flatMap(([name, { callers, input, output }]) => [
      ...callers.map((role) => `operation ${name}: callable by ${role}`),
      ...accepts(`operation ${name} input`, shapeOf(input, 'input')),
      ...gives(`operation ${name} result`, shapeOf(output, 'output')),
    ]),
    ...publicEvents.flatMap((event) => gives(`event ${event.shape.type.value}`, shapeOf(event, 'output'))),
    ...TOOLS.flatMap(({ name, inputSchema }) => accepts(`tool ${name}`, inputSchema as Shape)),
    ...commandPromises(),
    ...SETTING_NAMES.map((name) => `setting ${fileKey(name)}`),
    ...Object.entries(ERROR_STATUS).map(([code, status]) => `error ${code}: ${status}`),
    ...Object.keys(library).map((name) => `export ${name}`),
  ]
  return [...new Set(promises)].sort()
}

/** What a program written against `released` would trip over. */
export function breaks(released: string[], current: string[]): string[] {
  const [before, now] = [new Set(released), new Set(current)]
  const existed = new Set(released.map((promise) => promise.split(': ')[0]))
  const lost = released.filter((promise) => !promise.endsWith(REQUIRED) && !now.has(promise))
  const demanded = current.filter(
    (promise) =>
      promise.endsWith(REQUIRED) && !before.has(promise) && existed.has(promise.slice(0, promise.lastIndexOf('.'))),
  )
  return [...lost.map((promise) => `no longer: ${promise}`), ...demanded.map((promise) => `now: ${promise}`)]
}
