"""The residual encoder that takes a picture to an eighth of its size. Layers are named as in the checkpoint."""

from torch import Tensor, nn
from torch.nn.functional import relu


def conv(inputs: int, outputs: int, side: int, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, side, stride, padding=side // 2)


class Encoder(nn.Module):
    def __init__(self, outputs: int, norm: type[nn.InstanceNorm2d] | type[nn.Identity]) -> None:
        super().__init__()
        self.conv1, self.norm = conv(3, 32, 7, stride=2), norm(32)
        self.layer1 = nn.Sequential(_Block(32, 32, norm), _Block(32, 32, norm))
        self.layer2 = nn.Sequential(_Block(32, 64, norm), _Block(64, 64, norm))
        self.layer3 = nn.Sequential(_Block(64, 128, norm), _Block(128, 128, norm))
        self.conv2 = conv(128, outputs, 1)

    def forward(self, pictures: Tensor) -> Tensor:
        return self.conv2(self.layer3(self.layer2(self.layer1(relu(self.norm(self.conv1(pictures)))))))


class _Block(nn.Module):
    """One that widens also halves the size."""

    def __init__(self, inputs: int, outputs: int, norm: type[nn.InstanceNorm2d] | type[nn.Identity]) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1, self.conv2, self.norm = conv(inputs, outputs, 3, stride), conv(outputs, outputs, 3), norm(outputs)
        self.downsample = (
            nn.Sequential(conv(inputs, outputs, 1, stride), norm(outputs)) if stride > 1 else nn.Identity()
        )

    def forward(self, features: Tensor) -> Tensor:
        change = relu(self.norm(self.conv2(relu(self.norm(self.conv1(features))))))
        return relu(change + self.downsample(features))
