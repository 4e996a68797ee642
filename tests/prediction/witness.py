import numpy as np
from scipy.sparse import csr_array


def reservoirpy_twin(ours):
    """reservoirpy's reservoir with our weights, sparse and in doubles as it has them by default."""
    from reservoirpy.nodes import Reservoir

    links, inputs = csr_array(ours.weights.astype(float)), ours.inputs.T.astype(float)
    return Reservoir(W=links, Win=inputs, bias=np.zeros(ours.neurons), lr=ours.leak)
