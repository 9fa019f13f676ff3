export const CHOOSE_WHO_PAYS =
  'Choose once: put `pay_with: subscription` or `pay_with: api-key` in the config.yaml of BULLPEN_HOME (by default ~/.bullpen).'
