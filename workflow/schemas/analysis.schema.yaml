# The keys of the tables and the figures; added to config.schema.yaml.
properties:
  control: {type: string}
  significance: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
  correction: {enum: [bonferroni, holm, hochberg, benjamini-hochberg, none]}
  curve_dim: {type: integer}
  outside_results: &names {type: array, uniqueItems: true, items: {type: string}}
  held_out: *names
  analyses:
    type: array
    uniqueItems: true
    items:
      enum:
        - boxplots
        - claims
        - convergence
        - data_profile
        - ecdf
        - iohprofiler
        - sensitivity
        - shifted
        - speedups
        - targets
  classes:
    type: object
    additionalProperties:
      type: [array, object]
      minItems: 1
      items: {type: string}
      additionalProperties: false
      properties:
        problems: {type: array, minItems: 1, items: {type: string}}
        dims: {type: array, minItems: 1, items: {type: integer}}
  style:
    type: object
    additionalProperties: false
    properties:
      width_mm: {type: number, minimum: 60, maximum: 600}
      matplotlib: {type: object}
      algorithms:
        type: object
        additionalProperties:
          type: object
          additionalProperties: false
          properties:
            color: {type: [string, number]}
            marker: {type: [string, integer]}
            linestyle: {type: string}
