# Covariance estimators on digits, faces, wind and four simulations, with curves over the number of samples.
# Keys that are not here are as in config.yaml. Nothing is downloaded; without the wind data, the rest still runs.
study: covariance
run: [structure]

experiments:
  structure:
    datasets: [digits, lfw_faces, wind, separable, sparse, sum_of_products, heavy_tailed]
    methods: [kroneckercovariance, bfcm, bfcm_graph, matrixnormal, twodppca, gemini, ledoit_wolf, oas]
    conditions: [covariance, likelihood]
    classes: 1
    training_sizes: [5, 10, 30, 100]
    splits: 3  # for a paper, take ten or more
