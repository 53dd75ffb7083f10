$schema: https://json-schema.org/draft/2020-12/schema
description: The value of `methods`. A method is a class, its parameters, and a grid to choose from.
type: object
additionalProperties:
  type: object
  required: [class]
  additionalProperties: false
  properties:
    class:
      description: An import path, or file.py:Class for a file beside the config.
      type: string
    params: &params
      description: Arguments of the class.
      type: object
      propertyNames: {type: string}
    grid: &grid
      description: Arguments with a list of values each, chosen from on training data.
      type: object
      propertyNames: {type: string}
      additionalProperties: {type: array, minItems: 1}
    label:
      description: The name in the report.
      type: string
    about:
      description: A sentence that introduces it in the report.
      type: string
    cite:
      description: The reference that the report gives for it.
      type: string
    takes:
      description: The kinds of data that it can take. It is skipped on the others.
      type: array
      items: {enum: [series, matrices, arrays, field]}
      minItems: 1
    drivers:
      description: Channels that it needs, by name. Its class gets their positions as `drivers`.
      type: array
      items: {type: string}
    error_bars:
      description: Whether to ask for its deviations, intervals and draws, if it has any. By default, yes.
      type: boolean
    origin:
      description: How the report marks it.
      enum: [paper, ours, control, peer, user]
    transform_imputes:
      description: Whether `transform` fills gaps. By default, whether the class or a parent is named an Imputer.
      type: boolean
    classifies:
      description: Whether `predict` gives the labels in recognition. By default, if `fit` requires `y` and it has no `transform`.
      type: boolean
    single_example:
      description: In single_image, learn from one image instead of all the outsiders' images.
      type: boolean
    requires:
      description: A package without which the method is skipped.
      type: string
      pattern: ^\w+$
    max_entries:
      description: Skip samples with more entries (for a series, channels) than this.
      type: [integer, "null"]
      minimum: 1
    experiments:
      description: Parameters and grids that hold in one experiment only.
      type: object
      additionalProperties: false
      properties:
        structure: &override
          type: object
          additionalProperties: false
          properties: {params: *params, grid: *grid}
        imputation: *override
        detection: *override
        single_image: *override
        recognition: *override
