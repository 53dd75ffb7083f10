# The values that every study starts from: the papers' four experiments, small, on data that ships with
# scikit-image and scikit-learn. README.md in this folder explains each key.
# Users' configs inherit these lists, so they must not grow. What is new goes into quickstart.yaml.
study: quickstart
seed: 0
run: [structure, imputation, single_image, recognition]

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
    datasets: [lfw_faces]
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
    methods: [raw, pca, ppca, twodpca, glram, psopca, twodppca, bfcm]
    train_per_class: [6, 8]
    test_per_class: 30
    folds: 3
    ranks: 8
    splits: 5
