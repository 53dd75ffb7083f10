# conda env create -f environment.yml, from the top of the checkout.
name: kronbench
channels:
  - conda-forge
dependencies:
  - python=3.11  # the newest Python has no wheels yet for some locked packages
  - pip
  # Snakemake is not on conda-forge, so pip installs everything, at the locked versions.
  - pip:
      - -r requirements.lock
      - -e .
