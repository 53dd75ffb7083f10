$schema: https://json-schema.org/draft/2020-12/schema
description: The value of `masks`. A mask is a function with its parameters, or a file.
type: object
additionalProperties:
  type: object
  additionalProperties: false
  dependentSchemas:
    path: {properties: {function: false, params: false}}
  properties:
    function:
      description: A built-in pattern, file.py:function beside the config, or an import path.
      type: string
    params: {type: object, propertyNames: {type: string}}
    label: {type: string}
    # A file, which is read as a data set is
    path: {type: string, minLength: 1}
    key: {type: string}
    shape: {type: [array, string]}
    order: {enum: [C, F, c, f]}
    sample_axis: {type: integer}
    header_line: {type: integer, minimum: 0}
    columns: {type: [string, integer, array]}
    time: {type: [string, integer, boolean, array]}
    time_axis: {type: [string, integer, array]}
    channel: {type: [string, integer, array]}
    day_first: {type: boolean}
    time_format: {type: string}
