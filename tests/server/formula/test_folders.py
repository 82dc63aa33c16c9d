from satfolio_server.formula.folders import formula_files


def test_links_are_followed_and_each_folder_is_read_once(tmp_path):
    for name in ("top/a.cnf", "top/real/b.cnf", "top/real/.hidden", "top/out/runs", "outside/c.cnf", "beside.cnf"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    links = {
        "top/alias": "top/real",
        "top/linked": "outside",
        "top/linked-again": "outside",
        "top/real/up": ".",
        "outside/back": "top",
        "outside/here": "outside",
        "top/broken": "gone",
        "top/itself": "top/itself",
    }
    for link, target in links.items():
        (tmp_path / link).symlink_to(tmp_path / target)
    top = tmp_path / "top"
    found = [str(path.relative_to(top)) for path in formula_files([top, top / "real/b.cnf"], [top / "out"])]
    assert found == ["a.cnf", "broken", "itself", "real/b.cnf", "linked/c.cnf"]
