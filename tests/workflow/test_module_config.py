from types import SimpleNamespace

from kronbench.controller.run import _config_of


def test_the_advised_retry_reaches_a_module_that_has_a_section_of_the_config():
    typed = {"retry": True, "seed": 5}
    asked = SimpleNamespace(configfiles=[], config=typed, overwrite_config=typed)
    values = _config_of(SimpleNamespace(config_settings=asked, configfiles=[]), {"seed": 3}).values
    assert (values["retry"], values["seed"]) == (True, 3)
