$schema: https://json-schema.org/draft/2020-12/schema
description: The value of `experiments`. docs/experiments.md gives the protocols and explains each key.
type: object
additionalProperties: false
properties:
  structure:
    type: object
    additionalProperties: false
    properties:
      datasets: &names {type: array, items: {type: string}, uniqueItems: true}
      methods: *names
      splits: &count {type: integer, minimum: 1}
      conditions: {type: array, items: {enum: [covariance, sparsity, likelihood, recovery]}, minItems: 1, uniqueItems: true}
      classes: *count
      images: *count
      held_out: *count
      rho: {type: array, items: {type: number, minimum: 0}, uniqueItems: true}
      training_sizes: {type: array, items: {type: integer, minimum: 5}, uniqueItems: true}
  imputation:
    type: object
    additionalProperties: false
    properties:
      datasets: *names
      methods: *names
      splits: *count
      curve_splits: {type: integer, minimum: 0}
      samples: *count
      share: &share {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
      conditions: *names
      metrics: *names
      missing_shares: &shares {type: array, items: *share, uniqueItems: true}
      sample_counts: {type: array, items: *count, uniqueItems: true}
      windows:
        type: object
        additionalProperties: false
        required: [steps]
        properties:
          steps: {type: integer, minimum: 2}
          train: &part {type: array, items: {type: [number, string]}, minItems: 2, maxItems: 2}
          test: *part
      for_series: &for_a_kind
        type: object
        additionalProperties: false
        properties:
          methods: *names
          conditions: *names
          metrics: *names
          splits: *count
          share: *share
          missing_shares: *shares
      for_fields: *for_a_kind
  detection:
    type: object
    additionalProperties: false
    properties:
      datasets: *names
      methods: *names
      splits: *count
      samples: *count
      share: *share
      conditions: {type: array, items: {enum: [spikes, hot, stuck, events]}, minItems: 1, uniqueItems: true}
      for_series:
        type: object
        additionalProperties: false
        properties: {methods: *names}
  single_image:
    type: object
    additionalProperties: false
    properties:
      datasets: *names
      methods: *names
      splits: *count
      outsiders: *count
      examples: *count
      gallery_per_class: &several {type: integer, minimum: 2}
      test_per_class: *count
      ranks: &ranks {anyOf: [*several, {const: all}]}
  recognition:
    type: object
    additionalProperties: false
    properties:
      datasets: *names
      methods: *names
      splits: *count
      train_per_class: {type: array, items: *several, minItems: 1, uniqueItems: true}
      test_per_class: *count
      folds: *several
      ranks: *ranks
