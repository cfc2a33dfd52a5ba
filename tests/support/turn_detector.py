"""A small turn detector, its checkpoint and its loader, as a user would write them."""

from types import SimpleNamespace

import torch


class Detector(torch.nn.Module):
    def __init__(self, n_mels=80):
        super().__init__()
        self.project = torch.nn.Conv1d(n_mels, 1, 1)
        self.dropout = torch.nn.Dropout(0.5)

    def logits(self, features, mask):
        weights = mask.to(features.dtype)
        return (self.dropout(self.project(features))[:, 0] * weights).sum(1) / weights.sum(1)

    def forward(self, features, mask):
        assert mask.dtype == torch.bool and features.dtype == torch.float32
        assert not self.training and torch.is_inference_mode_enabled()
        return SimpleNamespace(endpoint_logits=self.logits(features, mask), hidden=features)


class Probability(Detector):
    """The form that is exported."""

    def forward(self, features, mask):
        return self.logits(features, mask).sigmoid()


def save(path, n_mels=80, **keys):
    torch.manual_seed(0)
    model = Probability(n_mels).eval()
    torch.save({"model_state": model.state_dict(), **keys}, path)
    return model


def load(path, map_location):
    checkpoint = torch.load(path, map_location=map_location)
    model = Detector(checkpoint["model_state"]["project.weight"].shape[1])
    model.load_state_dict(checkpoint["model_state"])
    return model, checkpoint
