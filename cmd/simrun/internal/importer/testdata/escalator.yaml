node_groups:
- {cloud_provider_group_name: prod-shared-asg, label_key: tier, label_value: general, max_nodes: 30, min_nodes: 2, name: shared, scale_up_threshold_percent: 80}
