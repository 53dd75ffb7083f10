$schema: https://json-schema.org/draft/2020-12/schema
description: The value of `datasets`. A bare path stands for an entry with only `path`.
type: object
additionalProperties:
  type: object
  additionalProperties: false
  if: {anyOf: [{required: [builtin]}, {required: [function]}]}
  else: {required: [path]}
  dependentRequired: {scored: [truth], clouded: [frames], params: [function], grid: [function]}
  dependentSchemas:
    clouded: {properties: {size: false, truth: false}}
    url:
      if: {required: [checksums]}
      else: {required: [sha256]}
    checksums: &checked
      properties:
        path:
          description: a place inside data/, such as mine/faces.zip
          pattern: ^(?![/~])(?!(.*/)?\.\.(/|$))
    sha256: *checked
  properties:
    # Where it comes from
    path: {type: string, minLength: 1}
    builtin: {enum: [lfw_faces, digits, simulated_sensors]}
    url: &address {type: string, description: an http or https address, pattern: "^https?://"}
    sha256: &checksum {type: string, description: 64 hexadecimal digits, pattern: "^[0-9a-fA-F]{64}$"}
    checksums: {type: string}
    if_absent: {type: string}
    # Or how it is simulated
    function: {type: string}
    params: {type: object, propertyNames: {type: string}}
    grid: {type: object, additionalProperties: {type: array, minItems: 1}}
    # How it is read
    key: {type: string}
    shape: {type: [array, string]}
    order: {enum: [C, F, c, f]}
    sample_axis: {type: integer}
    subject: {type: [string, integer, array]}
    header_line: {type: integer, minimum: 0}
    columns: {type: [string, integer, array]}
    labels: {type: [string, integer, boolean]}
    colour: {enum: [grey, keep]}
    decimal: {enum: [point, comma]}
    # How a series is read
    time: {type: [string, integer, boolean, array]}
    time_axis: {type: [string, integer, array]}
    channel: {type: [string, integer, array]}
    day_first: {type: boolean}
    time_format: {type: string}
    keep_text: {type: boolean}
    period: {type: integer, minimum: 2}
    # How a field is read
    field: {const: true}
    frames: &patterns
      type: array
      minItems: 1
      items: {type: string, description: "a pattern inside its folder, such as '*.tif'", pattern: "^[^/]"}
    last: {type: integer, minimum: 1}
    # Its own protocol
    clouded: *patterns
    scored_channels: {type: array, items: {type: [string, integer]}, minItems: 1}
    windows:
      type: object
      additionalProperties: false
      required: [steps]
      properties:
        steps: {type: integer, minimum: 2}
        train: &part {type: array, items: {type: [number, string]}, minItems: 2, maxItems: 2}
        test: *part
    conditions: {type: array, items: {type: string}, uniqueItems: true}
    truth:
      type: [string, object]
      additionalProperties: false
      required: [path]
      dependentRequired: {url: [sha256]}
      dependentSchemas: {sha256: *checked}
      properties:
        path: {type: string, minLength: 1}
        url: *address
        sha256: *checksum
    scored: {type: string}
    standardise: {type: boolean}
    # How it is normalised
    missing_value: {type: number}
    size: {type: array, items: {type: integer, minimum: 1}, minItems: 2, maxItems: 2}
    range: {type: array, items: {type: number}, minItems: 2, maxItems: 2, uniqueItems: true}
    # How it is shown
    label: {type: string}
    credit: {type: string}
    simulated: {description: Whether the report calls it no evidence about real data., type: boolean}
    quoted:
      type: array
      items:
        type: object
        additionalProperties: false
        required: [label, source, figures]
        properties:
          label: {type: string}
          source: {type: string}
          differs: {type: string}
          figures:
            type: object
            additionalProperties: {type: object, additionalProperties: {type: number}}
