# The methods that ship. An experiment's `methods` list selects from them; docs/methods.md has every key.
# A grid is searched on training data only. The classification experiments supply their own ranks.
methods:
  # The BFCM paper
  bfcm_map:
    label: BFCM (paper)
    origin: paper
    about: A Gaussian with a row and a column covariance, at the joint mode of its posterior, with a zero mean.
    cite: &bfcm Li, J. and Tao, D. (2013). A Bayesian factorised covariance model for image analysis. IJCAI.
    class: kroncov.BFCM
    params: {inference: map, fit_mean: false, rho: 0.0, nu0: 1.0, alpha0: 1.0, beta0: 0.01}
    grid: {tau0: [10.0, 30.0, 100.0, 300.0]}
    single_example: true
    experiments:
      structure: {params: {tau0: 1.0}}
      single_image: {grid: {tau0: [1.0, 10.0, 100.0, 1000.0], whiten: [false, true]}}
  matrixgp:
    label: Matrix GP
    origin: paper
    about: A Gaussian process whose row and column kernels act on learned positions. We follow the BFCM paper's account.
    cite: *bfcm
    class: kroncov.MatrixGP
    grid: {latent_dim: [8, 32], kernel_width: [1.0, 3.0]}
    single_example: true
    experiments:
      single_image: {grid: {latent_dim: [2, 4], whiten: [false, true]}}
  hosvd:
    label: HOSVD
    origin: paper
    about: A truncated singular value decomposition of each axis of the stack.
    cite: De Lathauwer, L., De Moor, B. and Vandewalle, J. (2000). A multilinear singular value decomposition. SIAM J. Matrix Anal. Appl. 21.
    class: kroncov.HOSVD
    takes: [matrices]
    single_example: true
    experiments:
      imputation:
        grid:
          n_components: [[0.05, 0.05], [0.1, 0.1], [0.2, 0.2], [0.35, 0.35], [0.5, 0.5]]
          sample_rank: [null, 0.5]
  ppca:
    label: PPCA
    origin: paper
    about: A Gaussian with a low-rank covariance and noise, on flattened samples.
    cite: Tipping, M. E. and Bishop, C. M. (1999). Probabilistic principal component analysis. J. R. Statist. Soc. B 61.
    class: kroncov.PPCA
    experiments:
      imputation: {grid: {n_components: [0.05, 0.1, 0.2, 0.3]}}
      structure: {grid: {n_components: [1, 2, 4, 8, 16, 32, 64]}}

  # The 2DPPCA paper
  pca:
    label: PCA
    origin: paper
    about: The leading axes of the flattened samples.
    cite: Turk, M. and Pentland, A. (1991). Eigenfaces for recognition. J. Cognitive Neuroscience 3.
    class: kroncov.PCA
  twodpca:
    label: 2DPCA
    origin: paper
    about: PCA of the rows of all samples.
    cite: Yang, J., Zhang, D., Frangi, A. F. and Yang, J. (2004). Two-dimensional PCA. IEEE TPAMI 26.
    class: kroncov.TwoDPCA
    takes: [matrices]
  glram:
    label: GLRAM
    origin: paper
    about: The row and column subspaces that reconstruct the samples best.
    cite: Ye, J. (2005). Generalized low rank approximations of matrices. Machine Learning 61.
    class: kroncov.GLRAM
    takes: [matrices]
  psopca:
    label: PSOPCA
    origin: paper
    about: A probabilistic GLRAM, with a small latent matrix and noise.
    cite: Yu, S., Bi, J. and Ye, J. (2008). Probabilistic interpretations and extensions for a family of 2D PCA-style algorithms. KDD workshop.
    class: kroncov.PSOPCA
    takes: [matrices]
    params: {tol: 0.001}  # nats an entry; its EM crawls at the highest ranks
  twodppca:
    label: 2DPPCA
    origin: paper
    about: A Gaussian whose row and column covariances are each of low rank plus noise.
    cite: Zhao, J., Yu, P. L. H. and Kwok, J. T. (2011). Probabilistic principal component analysis for 2D data. World Statistics Congress of the ISI.
    class: kroncov.TwoDPPCA
    takes: [matrices]
    experiments:
      structure:
        grid:
          n_components: [[0.1, 0.1], [0.25, 0.25], [0.25, 0.5], [0.5, 0.25], [0.5, 0.5], [0.5, 1.0], [1.0, 0.5], [1.0, 1.0]]

  # Ours
  bfcm:
    label: BFCM-EM
    origin: ours
    about: The paper's BFCM, fitted by EM and with a learned mean.
    class: kroncov.BFCM
    single_example: true
    experiments:
      single_image: {grid: {whiten: [false, true]}}
      recognition: {params: {whiten: true}}  # Mahalanobis distance, as in PPCA and 2DPPCA
  adaptivekronecker:
    label: Adaptive Kronecker
    origin: ours
    about: BFCM with corrections for what one Kronecker product misses, weighted and calibrated on held-out entries.
    class: kroncov.AdaptiveKronecker
  kroneckercovariance:
    label: Kronecker Covariance
    origin: ours
    about: A Student's t whose covariance lies between a Kronecker product and the sample covariance. It chooses its own shrinkage.
    class: kroncov.KroneckerCovariance
  bfcm_graph:
    label: BFCM with graphs
    origin: ours
    about: BFCM-EM with sparse precisions, whose edges are chosen by tests of the partial correlations.
    class: kroncov.BFCM
    params: {rho: auto}
  kroneckerseries:
    label: Kronecker Series
    origin: ours
    about: A model of one long table, with a covariance over time and one over channels.
    class: kroncov.KroneckerSeries
    takes: [series]
    params: {random_state: 0}  # its default, so that a study's figures are those of KroneckerSeries(period)
  kroneckerfield:
    label: Kronecker Field
    origin: ours
    about: A model of a field in time, with a covariance of the frames for each band of spatial frequency.
    class: kroncov.KroneckerField
    takes: [field]
  robust:
    label: Robust BFCM
    origin: ours
    about: Finds the entries that the rest contradict under BFCM, and fits it without them.
    class: kroncov.Robust
    takes: [matrices, arrays]
    params: {model: {class: kroncov.BFCM}}
  robust_series:
    label: Robust Series
    origin: ours
    about: Finds the readings that the rest contradict under Kronecker Series, and runs stuck at one value.
    class: kroncov.Robust
    takes: [series]
    params: {model: {class: kroncov.KroneckerSeries}}
  kroneckerclassifier:
    label: Kronecker Classifier
    origin: ours
    about: Discriminant analysis with a Kronecker covariance. It chooses its own shrinkage on held-out training samples.
    class: kroncov.KroneckerClassifier

  # Controls
  mean:
    label: Mean fill
    origin: control
    about: Each entry's mean over the samples, or each channel's mean.
    class: kronbench.methods.controls.MeanFill
  biharmonic:
    label: Biharmonic
    origin: control
    about: The smoothest surface through a matrix's own entries, from scikit-image.
    cite: Damelin, S. B. and Hoang, N. S. (2018). On surface completion and image inpainting by biharmonic functions. Int. J. Math. Math. Sci.
    class: kronbench.methods.biharmonic.Biharmonic
    takes: [matrices]
  raw:
    label: Raw entries
    origin: control
    about: The entries themselves as features.
    class: kronbench.methods.controls.Raw
  ledoit_wolf:
    label: Ledoit-Wolf
    origin: control
    about: The full covariance of the flattened samples, shrunk towards the identity.
    cite: &shrinkage Ledoit, O. and Wolf, M. (2004). A well-conditioned estimator for large-dimensional covariance matrices. J. Multivariate Analysis 88.
    class: kronbench.methods.covariance.LedoitWolf
  oas:
    label: OAS
    origin: control
    about: The full covariance of the flattened samples, shrunk towards the identity by a weight that suits Gaussian samples.
    cite: Chen, Y., Wiesel, A., Eldar, Y. C. and Hero, A. O. (2010). Shrinkage algorithms for MMSE covariance estimation. IEEE Trans. Signal Process. 58.
    class: kronbench.methods.covariance.OAS
  linear:
    label: Linear
    origin: control
    about: A straight line between the readings on either side of a gap.
    class: kronbench.methods.series.Linear
    takes: [series]
  linear_in_time:
    label: Linear in time
    origin: control
    about: A straight line, over the dates, between a cell's readings before and after a cloud.
    class: kronbench.methods.fields.LinearInTime
    takes: [field]
  seasonal_mean:
    label: Seasonal mean
    origin: control
    about: The channel's mean at the same phase of nearby periods, or of all.
    class: kronbench.methods.series.SeasonalMean
    takes: [series]
    grid: {reach: [0.5, 1, 3, 10, null]}

  # Rivals that fill gaps
  tucker:
    label: Masked Tucker
    origin: peer
    about: A Tucker decomposition of the observed entries, from TensorLy.
    cite: "Kossaifi, J., Panagakis, Y., Anandkumar, A. and Pantic, M. (2019). TensorLy: tensor learning in Python. JMLR 20."
    class: kronbench.methods.tucker.MaskedTucker
    takes: [matrices]
    requires: tensorly
    grid: {share: [0.05, 0.1, 0.2, 0.35, 0.5]}
  knn:
    label: KNNImputer
    origin: peer
    about: The mean of the most similar samples, from scikit-learn.
    cite: Troyanskaya, O. et al. (2001). Missing value estimation methods for DNA microarrays. Bioinformatics 17.
    class: sklearn.impute.KNNImputer
    params: {weights: distance}
    grid: {n_neighbors: [2, 5, 10, 20]}
  iterative:
    label: IterativeImputer
    origin: peer
    about: Each entry regressed on 30 others in turn, for three rounds, from scikit-learn.
    cite: &mice "van Buuren, S. and Groothuis-Oudshoorn, K. (2011). mice: multivariate imputation by chained equations in R. J. Stat. Software 45."
    class: sklearn.impute.IterativeImputer
    params: {n_nearest_features: 30, max_iter: 3, skip_complete: true}
    max_entries: 400
  iterative_full:
    label: IterativeImputer (full)
    origin: peer
    about: Each standardised channel regressed on all the others in turn, and kept within its range, by scikit-learn.
    cite: *mice
    class: kronbench.methods.chained.ChainedRegressions
    grid: {max_iter: [1, 2, 4, 10]}  # its rounds need not converge, and stopping early can help
    max_entries: 400
  softimpute:
    label: SoftImpute
    origin: peer
    about: Matrix completion that shrinks the singular values of the table.
    cite: Mazumder, R., Hastie, T. and Tibshirani, R. (2010). Spectral regularization algorithms for learning large incomplete matrices. JMLR 11.
    class: kronbench.methods.low_rank.SoftImpute
    grid: {shrinkage: [0.003, 0.01, 0.03, 0.1, 0.3], standardise: [true, false]}
  lrtc_tnn:
    label: LRTC-TNN
    origin: peer
    about: >-
      Completion of the series folded into (period, phase, channel), under a truncated nuclear norm. It has the
      published settings, which suit traffic counts and stop far too early on small numbers.
    cite: &lrtc Chen, X., Yang, J. and Sun, L. (2020). A nonconvex low-rank tensor completion model for spatiotemporal traffic data imputation. Transportation Research C 117.
    class: kronbench.methods.low_rank.LRTCTNN
    takes: [series]
    params: {rho: 1.0e-5, truncation: 0.1, tol: 1.0e-4, max_iter: 100}
  lrtc_tnn_tuned:
    label: LRTC-TNN (tuned)
    origin: peer
    about: LRTC-TNN with its threshold scaled to the data.
    cite: *lrtc
    class: kronbench.methods.low_rank.LRTCTNN
    takes: [series]
    grid: {start: [0.3, 1.0], truncation: [0.05, 0.1, 0.25], standardise: [false, true], fold: [null, 4]}
  mds:
    label: MDS
    origin: peer
    about: Marginal distribution sampling, the standard of flux towers. The mean of nearby readings under like weather.
    cite: "Reichstein, M. et al. (2005). On the separation of net ecosystem exchange into assimilation and ecosystem respiration: review and improved algorithm. Global Change Biology 11."
    class: kronbench.methods.drivers.MarginalDistributionSampling
    takes: [series]
    drivers: [Rg, VPD, Tair]
    params: {tolerances: [50, 5, 2.5]}  # W/m2, hPa and degrees
  boosted:
    label: Boosted trees
    origin: peer
    about: Each channel regressed on the others and on the time, by scikit-learn's gradient-boosted trees.
    cite: "Friedman, J. H. (2001). Greedy function approximation: a gradient boosting machine. Annals of Statistics 29."
    class: kronbench.methods.drivers.BoostedTrees
    takes: [series]
    max_entries: 400
  dineof:
    label: DINEOF
    origin: peer
    about: >-
      Refills the gaps from the field's leading empirical orthogonal functions, filtered in time (Alvera-Azcárate
      et al. 2009). It chooses its rank and its filter on held-out clouds.
    cite: Beckers, J.-M. and Rixen, M. (2003). EOF calculations and data filling from incomplete oceanographic datasets. J. Atmos. Oceanic Technol. 20.
    class: kronbench.methods.fields.DINEOF
    takes: [field]
  saits:
    label: SAITS
    origin: peer
    about: A small self-attention network, trained on windows of the series itself, from PyPOTS.
    cite: "Du, W., Côté, D. and Liu, Y. (2023). SAITS: self-attention-based imputation for time series. Expert Systems with Applications 219."
    class: kronbench.methods.neural.PyPOTS
    takes: [series]
    requires: pypots
    params: {model: SAITS, n_layers: 2, d_model: 128, n_heads: 4, d_k: 32, d_v: 32, d_ffn: 128, dropout: 0.1, epochs: 40}
    grid: {window: [24, 48]}

  # Rivals that estimate a covariance
  matrixnormal:
    label: Matrix normal
    origin: peer
    about: One Kronecker product, by maximum likelihood.
    cite: Dutilleul, P. (1999). The MLE algorithm for the matrix normal distribution. J. Statist. Comput. Simul. 64.
    class: kroncov.MatrixNormal
    params: {tol: 1.0e-7}
  gemini:
    label: Gemini
    origin: peer
    about: A graphical lasso on the correlations of the rows, and another on those of the columns.
    cite: "Zhou, S. (2014). Gemini: graph estimation with matrix variate normal instances. Ann. Statist. 42."
    class: kronbench.methods.covariance.Gemini
    takes: [matrices]
    grid: {penalty: [0.03, 0.1, 0.3, 1.0, 2.0], ridge: [0.0001, 0.01, 0.1]}

  # Rivals that find bad entries, and one that classifies
  median_filter:
    label: Median filter
    origin: peer
    about: The distance of an entry from the median of its neighbours.
    cite: Tukey, J. W. (1977). Exploratory Data Analysis. Addison-Wesley.
    class: kronbench.methods.filters.MedianFilter
    takes: &all [series, matrices, arrays]
    grid: {window: [3, 5, 7, 11]}
  hampel:
    label: Hampel filter
    origin: peer
    about: That distance, in units of the neighbours' own spread.
    cite: Pearson, R. K., Neuvo, Y., Astola, J. and Gabbouj, M. (2016). Generalized Hampel filters. EURASIP J. Adv. Signal Process.
    class: kronbench.methods.filters.HampelFilter
    takes: *all
    grid: {window: [3, 5, 7, 11], floor: [0.3, 1.0, 3.0, 10.0]}
  robust_pca:
    label: Robust PCA
    origin: peer
    about: Splits the data into a part of low rank and a sparse part, which holds the bad entries.
    cite: Candès, E. J., Li, X., Ma, Y. and Wright, J. (2011). Robust principal component analysis? J. ACM 58.
    class: kronbench.methods.filters.RobustPCA
    takes: *all
    grid: {weight: [0.5, 1.0, 1.5, 2.5], each_sample: [false, true]}
  shrinkage_lda:
    label: Shrinkage LDA
    origin: peer
    about: Linear discriminant analysis of the flattened samples with a shrunk covariance, from scikit-learn.
    cite: *shrinkage
    class: sklearn.discriminant_analysis.LinearDiscriminantAnalysis
    classifies: true
    params: {solver: lsqr}
    grid: {shrinkage: [auto, 0.1, 0.3, 0.6]}
    max_entries: 1024
