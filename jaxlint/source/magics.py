"""What is known of each magic of IPython, its common extensions and Databricks."""

from __future__ import annotations

import re

# Magics that run their argument or their cell as Python, and the letters of their options that take a value.
RUN_PYTHON = {
    "capture": "",
    "debug": "b",
    "memit": "rti",
    "prun": "DlsT",
    "px": "",
    "snakeviz": "",
    "time": "",
    "timeit": "nrpv",
}
# In Databricks, one `%` and one of these names make the whole cell something other than Python.
DATABRICKS = frozenset({"fs", "md", "md-sandbox", "r", "run", "scala", "sh", "skip", "sql"})
# The line magics and shell aliases that work without their `%`.
AUTOMATIC = frozenset(
    re.findall(
        r"\w+",
        """
        aimport alias alias_magic autoawait autocall automagic autoreload autosave bookmark cat cd clear
        code_wrap colors conda config copy cp ddir debug dhist dirs doctest_mode echo ed edit env gui hist
        history killbgscripts ldir less lf lk ll load load_ext loadpy logoff logon logstart logstate logstop
        lprun ls lsmagic lx macro magic mamba man matplotlib memit micromamba mkdir more mprun mv notebook
        page pastebin pdb pdef pdoc pfile pinfo pinfo2 pip popd pprint precision prun psearch psource pushd
        pwd pycat pylab quickref recall rehashx reload_ext ren rep rerun reset reset_selective rm rmdir run
        save sc set_env store sx system tb tensorboard time timeit unalias unload_ext uv watermark who who_ls
        whos xdel xmode
        """,
    )
)


def code_start(magic: str, line: str, name_end: int) -> int:
    """The offset of the code that follows the name and the options of a magic in `RUN_PYTHON`."""
    valued = f"|-[a-zA-Z]*?[{RUN_PYTHON[magic]}]\\s*\\S+" if RUN_PYTHON[magic] else ""
    options = re.compile(rf"\s*(?:(?:--[\w-]+{valued}|-[a-zA-Z]+)(?:\s+|$))*").match(line, name_end)
    return options.end() if options else name_end
