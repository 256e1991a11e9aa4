from support.command import passerby
from support.sites import DRAWN, Site


def test_a_running_site_follows_the_command_and_a_refused_edit_is_undone(tmp_path):
    with Site(tmp_path, DRAWN | {"cameras": {"hall": {"url": "demo://hall"}}}) as site:
        assert "running site" in passerby("camera", "add", site.path, "back yard", "demo://yard").stderr
        site.wait_for(lambda: site.events("camera.online", camera="back yard"))

        before = site.path.read_bytes()
        login = "--username", "a", "--password-env", "NOT_IN_THE_SITE"
        refused = passerby("camera", "add", site.path, "door", "demo://entrance", *login)
        assert refused.returncode == 2 and "NOT_IN_THE_SITE is not set" in refused.stderr
        assert site.path.read_bytes() == before

        passerby("camera", "remove", site.path, "back yard", check=True)
        site.wait_for(lambda: site.events("camera.offline", camera="back yard"))
        assert not site.events("camera.offline", camera="hall")
