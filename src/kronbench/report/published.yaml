# What the two papers print, and what they conclude from it. No result of ours is in this file.

papers:
  bfcm:
    authors: Li and Tao (2013)
    title: A Bayesian factorised covariance model for image analysis
    citation: Li, J. and Tao, D. (2013). A Bayesian factorised covariance model for image analysis. IJCAI.
  twodppca:
    authors: Zhao, Yu and Kwok (2011)
    title: Probabilistic principal component analysis for 2D data
    citation: >-
      Zhao, J., Yu, P. L. H. and Kwok, J. T. (2011). Probabilistic principal component analysis for 2D data.
      World Statistics Congress of the ISI.

# Per experiment: the paper's data sets, the keys under which we hold them, how ours differ, and the paper's
# figures by condition and method, in its units. The "PCA" of the BFCM paper's Table 1 is probabilistic.
experiments:
  structure:
    paper: bfcm
    metric: log_likelihood
    data:
      USPS:
        keys: [usps]
        differs: >-
          The same digits. The paper shows pictures and no number, so the test is ours: new images must be
          likelier under BFCM than under Ledoit-Wolf and PPCA.
  imputation:
    paper: bfcm
    metric: mse
    data:
      AR:
        keys: [ar]
        differs: The paper draws 50 faces of 50 by 40 once, and does not say which, nor how it crops them.
        figures:
          random: {ppca: 0.1826, hosvd: 0.066, matrixgp: 0.028, bfcm_map: 0.016}
          fixed: {ppca: 5.799, hosvd: 0.152, matrixgp: 0.026, bfcm_map: 0.017}
          block: {ppca: 5.803, hosvd: 1.756, matrixgp: 0.488, bfcm_map: 0.306}
  single_image:
    paper: bfcm
    metric: accuracy
    data:
      Yale:
        keys: [yale_cropped]
        differs: The paper states neither its crop, nor its image size, nor its split.
        figures:
          single: {raw: 66.7, pca: 68.3, hosvd: 42.1, matrixgp: 69.0, bfcm_map: 75.3}
      ORL:
        keys: [orl_small, orl]
        differs: The paper states neither its image size nor its split.
        figures:
          single: {raw: 94.6, pca: 91.1, hosvd: 90.4, matrixgp: 91.1, bfcm_map: 94.2}
      AR:
        keys: [ar]
        differs: The paper states neither its subset of the faces nor its split.
        figures:
          single: {raw: 43.0, pca: 38.6, hosvd: 44.2, matrixgp: 42.1, bfcm_map: 50.7}
  recognition:
    paper: twodppca
    metric: error_best_rank
    data:
      Yale:
        keys: [yale]
        differs: The paper has 165 faces of 15 people at 160 by 121, and tries every rank where we try a grid.
        figures:
          r=6: {twodppca: 10.8, ppca: 12.6, glram: 17.0, pca: 17.5}
          r=8: {twodppca: 7.2, ppca: 9.8, glram: 15.2, pca: 16.4}
      PIX:
        keys: [pix]
        differs: The paper has 300 faces of 30 people. The public subset of 10 people is far easier.
        figures:
          r=6: {twodppca: 16.3, ppca: 19.8, glram: 17.1, pca: 19.6}
          r=8: {twodppca: 13.4, ppca: 15.4, glram: 13.7, pca: 15.9}

# A claim says that each of `methods` beats each of `rivals` under each of `conditions`, on each of `data`.
# `denied` says that none does by as much as `margin`, in the paper's units. `rival_condition` puts the rival under another condition.
claims:
  - statement: Ten images of a digit are enough to learn its row and column structure.
    source: Figures 2 and 3
    experiment: structure
    data: [USPS]
    conditions: [likelihood]
    params: {samples: 10}
    methods: [bfcm_map]
    rivals: [ledoit_wolf, ppca]
  - statement: BFCM restores randomly missing pixels better than PPCA, HOSVD and the matrix GP.
    source: Table 1
    experiment: imputation
    data: [AR]
    conditions: [random]
    methods: [bfcm_map]
    rivals: [matrixgp, hosvd, ppca]
  - statement: BFCM beats them too when every image lacks the same pixels.
    source: Table 1
    experiment: imputation
    data: [AR]
    conditions: [fixed]
    methods: [bfcm_map]
    rivals: [matrixgp, hosvd, ppca]
  - statement: BFCM beats them too when every image lacks the same rectangle.
    source: Table 1
    experiment: imputation
    data: [AR]
    conditions: [block]
    methods: [bfcm_map]
    rivals: [matrixgp, hosvd, ppca]
  - statement: PPCA breaks down on pixels that it has never seen.
    source: Table 1
    experiment: imputation
    data: [AR]
    conditions: [random]
    rival_condition: fixed
    methods: [ppca]
    rivals: [ppca]
  - statement: BFCM's projection, learned from one image, recognises faces better than raw pixels.
    source: Table 2
    experiment: single_image
    data: [Yale, AR]
    conditions: [single]
    methods: [bfcm_map]
    rivals: [raw]
  - statement: That projection also beats those of PCA, HOSVD and the matrix GP.
    source: Table 2
    experiment: single_image
    data: [Yale, ORL, AR]
    conditions: [single]
    methods: [bfcm_map]
    rivals: [matrixgp, pca, hosvd]
  - statement: None of PCA, HOSVD and the matrix GP is significantly better than raw pixels.
    source: Table 2
    experiment: single_image
    data: [Yale, ORL, AR]
    conditions: [single]
    methods: [matrixgp, pca, hosvd]
    rivals: [raw]
    denied: true
    margin: 5  # the paper calls a gain of 2.3 points none, and gains of 7.7 and 8.6 real
  - statement: 2DPPCA recognises faces better than GLRAM, its Euclidean counterpart.
    source: Table 1
    experiment: recognition
    data: [Yale, PIX]
    conditions: [r=6, r=8]
    methods: [twodppca]
    rivals: [glram]
    recheck: error
  - statement: PPCA recognises faces better than PCA, its Euclidean counterpart.
    source: Table 1
    experiment: recognition
    data: [Yale, PIX]
    conditions: [r=6, r=8]
    methods: [ppca]
    rivals: [pca]
    recheck: error
  - statement: 2DPPCA, which keeps an image a matrix, beats PPCA, which flattens it.
    source: Table 1
    experiment: recognition
    data: [Yale, PIX]
    conditions: [r=6, r=8]
    methods: [twodppca]
    rivals: [ppca]
    recheck: error
