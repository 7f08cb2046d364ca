"""Runs tasks through Airflow's SparkSubmitHook, side by side, and writes how each ended.

Arguments: a JSON list of tasks, and the file for the outcomes.
"""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from airflow.providers.apache.spark.hooks.spark_submit import SparkSubmitHook
from airflow.providers.common.compat.sdk import AirflowException


def run(hook: SparkSubmitHook, task: dict[str, Any]) -> dict[str, Any]:
    error = ""
    try:
        hook.submit(task["Jar"])
        if task["Kill"]:
            hook.on_kill()
        # For a standalone driver, SparkSubmitOperator takes these two further steps.
        if hook._should_track_driver_status:
            hook._start_driver_status_tracking()
            if hook._driver_status != "FINISHED":
                error = f"the driver ended as {hook._driver_status}"
    except AirflowException as failure:
        error = str(failure)
    return {
        "Error": error,
        "ID": hook._driver_id or hook._yarn_application_id or hook._kubernetes_application_id,
        "Pod": hook._kubernetes_driver_pod,
    }


def main() -> None:
    tasks = json.loads(sys.argv[1])
    hooks = [
        SparkSubmitHook(
            conn_id=task["Connection"],
            conf=task["Conf"],
            java_class="Job",
            application_args=task["Args"],
            track_driver_via_k8s_api=task["TrackByAPI"],
        )
        for task in tasks
    ]
    with ThreadPoolExecutor(len(tasks)) as pool:
        Path(sys.argv[2]).write_text(json.dumps(list(pool.map(run, hooks, tasks))))


main()
