"""The second paper's encoder-decoder with additive attention. Its systems differ in the cell, in
their input, and in whether a state is carried from one exchange to the next."""

import torch
from torch import Tensor, nn

from generation.batches import Batch
from generation.config import Config
from generation.models.base import ResponseModel, State, shifted
from generation.models.layers import masked_softmax
from generation.models.stacks import GridStack, GruStack, LstmStack, Stack
from generation.text.vocabulary import PAD


class LstmSeq2Seq(ResponseModel):
    attends_to = "history"
    stack: type[Stack] = LstmStack

    def __init__(self, config: Config, vocabulary_size: int) -> None:
        super().__init__(config, vocabulary_size)
        width = config.decoder_width
        self.carries_encoder_state = config.carry == "encoder"
        self.encoder, self.decoder = self.stack(config), self.stack(config)
        self.mix_input = nn.Linear(self.decoder_input_width + width, config.embedding_width)
        self.keys = nn.Linear(width, width, bias=False)
        self.query = nn.Linear(self.decoder.state_width, width)
        self.score = nn.Linear(width, 1, bias=False)
        self.mix_output = nn.Linear(2 * width, width)

    def encode(self, batch: Batch) -> State:
        embedded, mask = self.dropout(self.embedding(batch.history)), batch.history != PAD
        state = batch.carry
        if state is None:
            state = embedded.new_zeros(len(mask), self.encoder.state_width)
        outputs = []
        for x, real in zip(embedded.unbind(1), mask.unbind(1), strict=True):
            output, stepped = self.encoder(x, state)
            state = torch.where(real.unsqueeze(1), stepped, state)
            outputs.append(output)
        memory = self.dropout(torch.stack(outputs, dim=1))  # [batch, history, width]
        return state, torch.zeros_like(memory[:, 0]), memory, self.keys(memory), mask

    def _step(self, embedded: Tensor, state: State) -> tuple[Tensor, State]:
        hidden, context, memory, keys, mask = state[:5]
        output, hidden = self.decoder(self.mix_input(torch.cat([embedded, context], 1)), hidden)
        scores = self.score((keys + self.query(hidden).unsqueeze(1)).tanh()).squeeze(2)
        weights = masked_softmax(scores, mask)  # [batch, history]
        context = (weights.unsqueeze(1) @ memory).squeeze(1)
        return torch.cat([output, context], 1), (hidden, context, memory, keys, mask, weights)

    def _run(self, inputs: Tensor, state: State) -> tuple[Tensor, list[State]]:
        outputs, states = [], []
        for embedded in inputs.unbind(1):
            output, state = self._step(embedded, state)
            outputs.append(output)
            states.append(state)
        return self.mix_output(torch.stack(outputs, dim=1)), states

    def advance(self, inputs: Tensor, state: State) -> tuple[Tensor, State]:
        features, states = self._run(inputs, state)
        return features, states[-1]

    def teacher_force(self, batch: Batch) -> tuple[Tensor, Tensor]:
        start = self.encode(batch)
        features, states = self._run(self.embed_reply(shifted(batch.response)), start)
        last = (batch.response != PAD).sum(1) - 1
        hidden = torch.stack([state[0].detach() for state in states], dim=1)
        at_last_token = hidden[torch.arange(len(last), device=last.device), last]
        return self.finish(features), start[
            0
        ].detach() if self.carries_encoder_state else at_last_token


class GruSeq2Seq(LstmSeq2Seq):
    stack = GruStack


class GridSeq2Seq(LstmSeq2Seq):
    stack = GridStack
