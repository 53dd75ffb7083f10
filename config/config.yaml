# The quickstart, and the values that every study starts from: each experiment, small, on data that needs no
# download. README.md in this folder explains each key.
study: quickstart
seed: 0
run: [structure, imputation, detection, single_image, recognition]

experiments:
  structure:
    datasets: [digits]
    methods: [bfcm_map, bfcm, ppca, ledoit_wolf]
    classes: 10
    images: 10
    rho: [0, 1, 4, 16]
    training_sizes: [5, 10, 50]
    held_out: 50
    splits: 3

  imputation:
    datasets: [lfw_faces, simulated_sensors]
    methods: [mean, biharmonic, ppca, hosvd, matrixgp, bfcm_map, bfcm, adaptivekronecker]  # more: tucker, knn, iterative
    samples: 50
    share: 0.1
    conditions: [random, fixed, block, dead_lines, occlusion]
    missing_shares: [0.05, 0.15, 0.3]
    sample_counts: [10, 25, 50]
    splits: 3
    curve_splits: 1
    metrics: [mse, mae, rmse]  # the report ranks by the first
    for_series:  # these replace the values above on a series, unless your own config sets that key
      methods: [linear, seasonal_mean, softimpute, iterative_full, kroneckerseries]
      conditions: [random, outages, blackouts]
      metrics: [rmse, mae, mape]
      missing_shares: []
    for_fields:  # likewise on a field
      methods: [linear_in_time, biharmonic, dineof, kroneckerfield]
      conditions: [borrowed_clouds, made_clouds]
      metrics: [rmse, mae]
      share: 0.3
      missing_shares: []

  detection:
    datasets: [lfw_faces]
    methods: [median_filter, hampel, robust_pca, robust]
    samples: 30
    share: 0.01
    conditions: [spikes, hot, stuck, events]  # a stack has no stuck runs, and a series no hot entries
    splits: 3
    for_series:
      methods: [median_filter, hampel, robust_pca, robust_series]

  single_image:
    datasets: [digits]
    methods: [raw, pca, hosvd, matrixgp, bfcm_map, bfcm]
    outsiders: 5
    examples: 100
    gallery_per_class: 5
    test_per_class: 30
    ranks: 12
    splits: 3

  recognition:
    datasets: [digits]
    methods: [raw, pca, ppca, twodpca, glram, psopca, twodppca, bfcm, shrinkage_lda, kroneckerclassifier]
    train_per_class: [6, 8]
    test_per_class: 30
    folds: 3
    ranks: 8
    splits: 5
