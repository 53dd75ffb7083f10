# Seven sensor tables, each under the masks of its own protocol, which datasets.yaml defines.
# AQI-36 and Hangzhou follow published protocols exactly, and the report quotes the published figures.
study: sensors
run: [imputation]

experiments:
  imputation:
    datasets: [aqi36, hangzhou, electricity, chlorine, climate, eeg-alcohol, tharandt]
    # With PyPOTS installed, you may add saits. mds runs on the flux tower alone, since it needs the weather.
    methods: [kroneckerseries, linear, seasonal_mean, iterative_full, softimpute, lrtc_tnn, lrtc_tnn_tuned, mds, boosted]
    metrics: [rmse, mae, mape, crps]
