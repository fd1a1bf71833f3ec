"""stagNet, the attentive semantic RNN of Qi et al. (ECCV 2018)."""
