"""Real frames: Yars' Revenge under random play, whose stacks of four compress about 5 to 1."""

import numpy as np
from ale_py import ALEInterface, LoggerMode, roms
from PIL import Image
from workload import SHAPE, Pixels

FRAMES = 500
FRAME_SKIP = 4


def play() -> Pixels:
    """Grey frames of 84 by 84, the same on every call."""
    ALEInterface.setLoggerMode(LoggerMode.Error)
    game = ALEInterface()
    game.setInt("random_seed", 1)
    game.loadROM(str(roms.get_rom_path("yars_revenge")))
    actions = game.getMinimalActionSet()
    frames = []
    for choice in np.random.default_rng(0).integers(len(actions), size=FRAMES):
        for _ in range(FRAME_SKIP):
            game.act(actions[choice])
        screen = Image.fromarray(game.getScreenGrayscale())
        frames.append(np.asarray(screen.resize(SHAPE[1:], Image.Resampling.BILINEAR)))
        if game.game_over():
            game.reset_game()
    return np.stack(frames)
