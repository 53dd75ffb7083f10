# What the quickstart runs beyond config.yaml. A config of your own inherits none of it, except that an
# experiment which only this file sets up takes its values from here once your `run` names it.
run: [structure, imputation, detection, single_image, recognition]

experiments:
  imputation:
    datasets: [lfw_faces, simulated_sensors]
    for_series:
      conditions: [points_and_outages]  # a fixed mask, which needs one fit a method

  detection:
    datasets: [lfw_faces]
    methods: [median_filter, hampel, robust_pca, robust]
    samples: 30
    share: 0.01
    conditions: [spikes, hot, stuck]  # a stack has no stuck runs, and a series no hot entries
    splits: 3
    for_series:
      methods: [median_filter, hampel, robust_pca, robust_series]

  recognition:
    methods: [raw, pca, ppca, twodpca, glram, psopca, twodppca, bfcm, shrinkage_lda, kroneckerclassifier]
