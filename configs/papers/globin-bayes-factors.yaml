# Rodrigue et al. (2010): Bayes factors, by compare --models mg,mg-ns,mg-nsdp,mutsel-c20,mutsel-c40,mutsel-c60
seed: 1
