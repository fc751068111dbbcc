# Read by the Snakemake workflow catalogue.
usage:
  mandatory-flags:
    desc: >-
      The rules run in Snakemake's own Python environment, which needs eldr with its extra
      `pipeline`; environment.yml creates one. Packing saves the start-up of 4,800 jobs.
    flags: --config pack=true
  software-stack-deployment:
    conda: false
    apptainer: false
    apptainer+conda: false
  report: true
