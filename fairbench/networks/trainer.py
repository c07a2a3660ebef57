"""One epoch of ordinary or adversarial training."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from fairbench.core.data import Rows
from fairbench.core.draws import Draw
from fairbench.core.naming import metric_names
from fairbench.networks.adversary import Adversary, divergence
from fairbench.networks.devices import bfloat16, seeded
from fairbench.networks.models import Inputs
from fairbench.networks.recipes import Recipe, Schedule
from fairbench.networks.reweighting import GroupWeights
from fairbench.networks.victim import as_logits

_MOST_BYTES_KEPT_ON_A_GPU = 2**30


class Trainer:
    """An epoch depends only on the state before it and on its number, so training can resume."""

    def __init__(
        self,
        network: nn.Module,
        inputs: Inputs,
        rows: Rows,
        schedule: Schedule,
        recipe: Recipe | None,
    ) -> None:
        self.network, self.inputs, self.schedule, self.recipe = network, inputs, schedule, recipe
        self.schema = rows.schema
        self.epochs = schedule.epochs + (recipe.extra_epochs if recipe else 0)
        self.device = device = inputs.device
        self.x = inputs.stored(rows.x)
        if self.x.nbytes <= _MOST_BYTES_KEPT_ON_A_GPU:
            self.x = self.x.to(device)
        self.y = torch.tensor(rows.y, dtype=torch.long, device=device)
        self.group = torch.tensor(rows.group, dtype=torch.long, device=device)
        base = np.ones(len(rows)) if rows.weight is None else rows.weight
        self.base = torch.tensor(base, dtype=torch.float32, device=device).clamp(min=1e-12)
        # Batches of even size, and never of one row, from which batch norm cannot learn.
        self.batches = max(1, min(math.ceil(len(rows) / schedule.batch_size), len(rows) // 2))
        scheme, strength = (recipe.reweighting, recipe.strength) if recipe else ("none", 0.0)
        self.weigh = GroupWeights(scheme, strength, len(self.schema.groups), device)
        self.adversary = None
        if recipe:
            self.adversary = Adversary(network, recipe, inputs, inputs.ready(self.x[:2]))
        self.optimizer = torch.optim.AdamW(
            [weight for weight in network.parameters() if weight.requires_grad],
            schedule.learning_rate,
            weight_decay=schedule.weight_decay,
            fused=True,
        )

    def epoch(self, number: int, draw: Draw) -> dict[str, float]:
        """Train once over the rows. Gives loss and accuracy on the examples as they were seen."""
        stage = f"epoch {number}"
        order = torch.from_numpy(draw.rng(stage).permutation(len(self.y))).to(self.device)
        codes = torch.arange(len(self.schema.groups), device=self.device)
        losses, hits = [], []
        self.network.train()
        with seeded(draw.integer(stage), self.device), torch.enable_grad():
            for position, index in enumerate(order.tensor_split(self.batches)):
                self._set_rate((number + position / self.batches) / self.epochs)
                x, y = self.inputs.ready(self.x[index.to(self.x.device)]), self.y[index]
                member = (self.group[index, None] == codes).float()
                objective, loss, logits = self.objective(x, y, member, self.base[index])
                self.optimizer.zero_grad()
                objective.backward()
                self.optimizer.step()
                losses.append(loss.detach())
                hits.append(logits.argmax(1) == y)
        return self._summary(
            *(t.cpu().numpy() for t in (self.group[order], torch.cat(losses), torch.cat(hits)))
        )

    def _set_rate(self, progress: float) -> None:
        share = (1 + math.cos(math.pi * progress)) / 2 if self.schedule.cosine else 1
        self.optimizer.param_groups[0]["lr"] = self.schedule.learning_rate * share

    def _logits(self, x: Tensor) -> Tensor:
        with bfloat16(self.device, self.inputs.mixed_precision):
            return as_logits(self.network(x), len(x)).float()

    def objective(
        self, x: Tensor, y: Tensor, member: Tensor, base: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """What is minimized; then each row's cross-entropy and logits, under attack if any."""
        recipe = self.recipe
        seen = self.adversary(x, y) if self.adversary else x
        logits = self._logits(seen)
        loss = functional.cross_entropy(logits, y, reduction="none")
        if recipe is None:
            return (loss * base).sum() / base.sum(), loss, logits
        weighted, unweighted = loss, 0
        if recipe.attack == "trades" or recipe.clean_weight:
            clean_logits = self._logits(x)
            clean = functional.cross_entropy(clean_logits, y, reduction="none")
            if recipe.attack == "trades":
                weighted = clean + recipe.beta * divergence(logits, clean_logits)
            else:
                unweighted = (clean * base).sum() / base.sum()
        robust = (self.weigh(weighted, member, base) * weighted).sum()
        return recipe.clean_weight * unweighted + (1 - recipe.clean_weight) * robust, loss, logits

    def _summary(self, group: np.ndarray, losses: np.ndarray, hits: np.ndarray) -> dict[str, float]:
        if not np.isfinite(losses).all():
            raise FloatingPointError("The training loss is not finite; lower learning_rate.")
        privileged = np.isin(group, self.schema.privileged)
        parts = {"": np.ones(len(group), bool), "privileged/": privileged}
        parts["unprivileged/"] = ~privileged & (group >= 0)
        if len(self.schema.groups) > 2:
            names = metric_names(self.schema.groups)
            parts |= {f"group/{name}/": group == i for i, name in enumerate(names)}
        return {
            f"{prefix}{name}": float(values[members].mean(dtype=np.float64))
            for prefix, members in parts.items()
            for name, values in [("loss", losses), ("accuracy", hits)]
            if members.any()
        }

    def state(self) -> dict[str, Tensor]:
        """All but the network's own tensors."""
        moments = self.optimizer.state_dict()["state"]
        flat = {f"{index}/{k}": v for index, parts in moments.items() for k, v in parts.items()}
        return {"tilt": self.weigh.tilt, **flat}

    def restore(self, state: dict[str, Tensor]) -> None:
        self.weigh.tilt.copy_(state.pop("tilt"))
        weights = self.optimizer.param_groups[0]["params"]
        for name, saved in state.items():
            index, part = name.split("/")
            weight = weights[int(index)]
            # The fused optimizer needs each moment laid out in memory as its weight is.
            own = saved.to(self.device) if part == "step" else torch.empty_like(weight).copy_(saved)
            self.optimizer.state[weight][part] = own
