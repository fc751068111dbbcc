# micromamba create -f environment.yml && micromamba activate eldr
name: eldr
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.15
  - c-compiler  # for immutables, which Snakemake needs
  - pip
  - pip:
      # snakemake, numpy, scipy, numba, pandas, matplotlib and jupyter, as make pins them
      - --constraint requirements.txt
      - -e .[pipeline]
