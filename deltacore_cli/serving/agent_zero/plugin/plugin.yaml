name: deltacore
title: DeltaCore
description: Long-term memory that learns from outcomes, and warns before a mistake is repeated.
version: $version
per_project_config: true
per_agent_config: true
