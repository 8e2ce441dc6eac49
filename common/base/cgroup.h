/* What Linux's control groups allow this process, as a container or a scheduler has set them.
 * `root` is "" for this machine, or a folder that stands for it in tests. */
#pragma once

/* Bytes that can still be had. Infinite where there is no limit. */
double cgroup_free_memory(const char *root);

/* Cores' worth of time. Infinite where there is no quota. */
double cgroup_core_quota(const char *root);
