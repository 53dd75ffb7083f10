# Both papers on their own data, as far as it can be had. Keys that are not here are as in config.yaml.
# AR is used once you have put a copy in place; until then the report says how to.
study: papers
run: [structure, imputation, single_image, recognition]

methods:
  knn: {max_entries: 1024}  # on faces it is slow, and far behind

experiments:
  structure:
    datasets: [usps]
    training_sizes: [5, 10, 30, 100, 300]
    held_out: 200
    splits: 10

  imputation:
    datasets: [orl_small, yale_cropped, wind, ar]
    methods: [mean, biharmonic, ppca, hosvd, matrixgp, bfcm_map, bfcm, adaptivekronecker, tucker, knn, iterative]
    missing_shares: [0.05, 0.2, 0.4]
    sample_counts: [10, 30, 100]
    splits: 4

  single_image:
    datasets: [yale_cropped, orl_small, ar]
    methods: [raw, pca, ppca, hosvd, matrixgp, bfcm_map, bfcm]  # PPCA is PCA's whitened counterpart
    splits: 10

  recognition:
    datasets: [yale, pix, orl_small]
    methods: [raw, pca, ppca, twodpca, glram, psopca, twodppca, bfcm, kroneckerclassifier]
    ranks: 12  # `all` tries every rank and pair of ranks, as the paper does, and needs a cluster
    splits: 10
