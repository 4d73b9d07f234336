"""Linear-Gaussian latent features (Griffiths and Ghahramani 2011): each image is a sum of the shapes that it holds."""

import numpy as np

import paintbox as pb


@pb.program
def shapes(m, images):
    z = m.partition("z", pb.IndianBuffet(1.0), items=len(images))
    # Of shape (images, features, pixels), with 0 where an image lacks the feature.
    pixels = m.per_block("pixels", z, pb.priors.Normal(0, 1), shape=images.shape[1])
    noise = m.sample("noise", pb.priors.LogNormal(-1, 1))
    m.observe("images", pb.priors.Normal(pixels.sum(axis=1), noise), images)


def planted(items=100, seed=0):
    """Images of 4 x 4 pixels, each of whose corners is lit or not; and which are."""
    rng = np.random.default_rng(seed)
    corners = np.kron(np.eye(4).reshape(4, 2, 2), np.ones((2, 2))).reshape(4, 16)
    held = rng.random((items, 4)) < 0.5
    return {"images": rng.normal(held @ corners, 0.25)}, held


if __name__ == "__main__":
    print(pb.fit(planted()[0], shapes, seed=0).summary())
