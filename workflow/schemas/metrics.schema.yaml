$schema: https://json-schema.org/draft/2020-12/schema
description: The value of `metrics`. A metric is a function of the true and the filled readings.
type: object
additionalProperties:
  type: object
  additionalProperties: false
  required: [function]
  properties:
    function:
      description: file.py:function beside the config, or an import path.
      type: string
    params: {type: object, propertyNames: {type: string}}
    label: {type: string}
    unit: {type: string}
    better: {enum: [lower, higher]}
