import pytest

from coolward.daemon.state_dir import find_state_dir
from coolward.plugins import CoolwardError, Registry


@pytest.mark.parametrize(
    "text",
    [
        "policy: {name: mine, state_dir: other}\nstate_dir: kept here\n",
        "# state_dir: other\nstate_dir: 'kept here'\nracks: [\n",
        "limits:\n  state_dir: kept here  # misplaced\n",
    ],
)
def test_the_folder_is_found_without_loading_a_driver(tmp_path, text):
    (tmp_path / "site.yaml").write_text(text)
    assert find_state_dir(tmp_path / "site.yaml", registry=None) == tmp_path / "kept here"


def test_with_no_folder_anywhere_the_files_fault_is_told(tmp_path, monkeypatch):
    monkeypatch.setenv("STATE_DIRECTORY", str(tmp_path / "state"))
    with pytest.raises(CoolwardError, match="cannot be read"):
        find_state_dir(tmp_path / "site.yaml", Registry())
    (tmp_path / "state").mkdir()
    assert find_state_dir(tmp_path / "site.yaml", Registry()) == tmp_path / "state"
