#!/usr/bin/env bash
exit 0
