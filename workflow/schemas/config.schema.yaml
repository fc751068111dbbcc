# The keys that decide what is computed. analysis.schema.yaml adds those of the tables and figures.
type: object
additionalProperties: false
required: [name, algorithms, problems, runs]
properties:
  name:
    description: a name of lower-case letters, digits, - and _, which becomes results/<name>/
    type: string
    pattern: '^[a-z0-9][a-z0-9_-]*\Z'
  algorithms:
    type: array
    minItems: 1
    items:
      type: [string, object]
      additionalProperties: false
      required: [method]
      properties:
        method: {type: string}
        label: &label
          description: one line of text that begins with a letter or a digit
          type: string
          pattern: '^\w(.*\S)?\Z'
        settings: {type: object}
        grid: &grid
          type: object
          additionalProperties: {type: array, minItems: 1, uniqueItems: true}
        ranks_only: {type: boolean}
        detect_noise: {type: boolean}
        start: &start {enum: [random, centre, shared]}
        problems: &names {type: array, minItems: 1, uniqueItems: true, items: {type: string}}
        dims: &dims
          type: array
          minItems: 1
          uniqueItems: true
          items: &dim {type: integer, minimum: 1, maximum: 1000}
        runs: &runs {type: integer, minimum: 2, maximum: 1000}
  problems:
    type: array
    minItems: 1
    items:
      type: [string, object]
      additionalProperties: false
      required: [name]
      properties:
        name: {type: string}
        label: *label
        parameters: {type: object}
        grid: *grid
        runs: *runs
        dims: *dims
        dim_instead:
          type: object
          propertyNames: &dim_key {description: a dimension, pattern: '^[1-9][0-9]*\Z'}
          additionalProperties: *dim
        budget: &budget
          description: &budget_form a budget such as 200, 50d or 20 + 15d
          type: [integer, string, object]
          minimum: 1
          maximum: 100000
          pattern: &budget_pattern '^(?:(?:^|\+) *(?:[1-9]\d*|(?:[1-9]\d* *\*? *)?[dD]) *)+\Z'
          propertyNames: *dim_key
          additionalProperties:
            description: *budget_form
            type: [integer, string]
            minimum: 1
            maximum: 100000
            pattern: *budget_pattern
        instances: &instances
          type: array
          minItems: 1
          items: {type: integer, minimum: 1, maximum: 1000000}
  dims: *dims
  budget: *budget
  runs: *runs
  instances: *instances
  seed: {type: integer, minimum: 0}
  start: *start
  store: {type: string, minLength: 1}
  pack: {type: boolean}
  redraw: {type: boolean}
  reuse: {enum: [auto, never, current, any]}
  reuse_from: *names
  untracked_files: *names
  accuracy:
    type: object
    additionalProperties: false
    properties:
      surrogates: *names
      problems: *names
      dims: *dims
      training_per_dim: &counts
        type: array
        minItems: 1
        uniqueItems: true
        items: &count {type: integer, minimum: 1, maximum: 1000}
      test_per_dim: *count
      repeats: *count
      hidden_per_dim: *counts
      log2_C:
        type: [array, object]
        minItems: 1
        uniqueItems: true
        items: &log2_C {type: number, minimum: -100, maximum: 100}
        additionalProperties: false
        required: [from, to]
        properties:
          from: &log2_C_bound {type: integer, minimum: -100, maximum: 100}
          to: *log2_C_bound
          step: *count
      loss: {enum: [sum, mean]}
      timing_repeats: *count
      chosen:
        type: object
        additionalProperties: false
        required: [sigmoid, gaussian, multiquadric]
        properties:
          sigmoid: &model
            type: object
            additionalProperties: false
            required: [hidden_per_dim, log2_C]
            properties:
              hidden_per_dim: *count
              log2_C: *log2_C
          gaussian: *model
          multiquadric: *model
