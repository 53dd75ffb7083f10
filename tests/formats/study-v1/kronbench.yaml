study: tiny
datasets: {own: data.npz}
methods:
  linear: {class: sklearn.impute.SimpleImputer}
experiments:
  structure: {methods: [bfcm_map, ledoit_wolf], classes: 1, images: 5, rho: [0, 4], training_sizes: [5], splits: 2}
  imputation: {methods: [mean, bfcm, linear], samples: 12, conditions: [random, block], missing_shares: [0.2], sample_counts: [6], splits: 2}
  single_image: {methods: [raw, hosvd], outsiders: 1, gallery_per_class: 3, ranks: 2, splits: 2}
  recognition: {methods: [raw, pca], train_per_class: [6], ranks: 2, splits: 2}
