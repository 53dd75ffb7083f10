$schema: https://json-schema.org/draft/2020-12/schema
description: A study, once its config files are merged. config/README.md explains each key.
type: object
additionalProperties: false
required: [study, seed, run, datasets, methods, experiments]
properties:
  study:
    description: a folder name, without / \ { or }
    type: string
    pattern: ^(?!\.\.?$)[^/\\{}\x00-\x1f]+$
  seed: {type: integer}
  run:
    type: array
    items: {enum: [structure, imputation, single_image, recognition, detection]}
    minItems: 1
    uniqueItems: true
  datasets: {$ref: datasets.schema.yaml}
  methods: {$ref: methods.schema.yaml}
  masks: {$ref: masks.schema.yaml}
  metrics: {$ref: metrics.schema.yaml}
  experiments: {$ref: experiments.schema.yaml}

  # Where and how the fits run. These change no score, so changing them reruns nothing.
  scheduler:
    description: local, slurm, pbs, sge, lsf, or an address such as tcp://HOST:PORT
    type: string
    pattern: ^(local|slurm|pbs|sge|lsf|(tcp|tls)://.+:\d+)$
    default: local
  time_limit: {type: number, exclusiveMinimum: 0, default: 3600}
  retry: {type: boolean, default: false}
  cluster:
    type: object
    additionalProperties: false
    default: {}
    properties:
      queue: {type: [string, integer]}
      account: {type: [string, integer]}
      interface: {type: string}
      jobs: {type: integer, minimum: 1}
      cores: {type: integer, minimum: 1}
      memory:
        description: a size with its unit, such as 4GB
        type: string
        pattern: ^\d+(\.\d+)? ?[kKMGT]i?B$
      walltime:
        description: a time in quotes, such as '04:00:00'
        pattern: ^[\d:-]+$
        type: string
      options: {type: object}
      tls:
        type: object
        additionalProperties: false
        required: [ca_file, cert, key]
        properties:
          ca_file: {type: string}
          cert: {type: string}
          key: {type: string}
