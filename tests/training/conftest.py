import pytest

import rasterleak


@pytest.fixture
def pairs(tmp_path, page, other_page, leak):
    for name, screen in (("a", page), ("b", other_page)):
        (tmp_path / "pairs" / name).mkdir(parents=True)
        rasterleak.write_image(tmp_path / f"pairs/{name}.png", screen)
        rasterleak.write_image(tmp_path / f"pairs/{name}/1.png", rasterleak.render(leak(screen)))
    return tmp_path / "pairs"
